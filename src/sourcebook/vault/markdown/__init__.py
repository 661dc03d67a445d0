"""The Markdown of wiki pages: frontmatter, escaping, links, diffs and element trees."""
