"""Places that hold documents, each of which can be changed, emptied and taken down."""

import os
import shutil
import subprocess

from support.folders import age, write


class FolderPlace:
    options = {}  # noqa: RUF012

    def __init__(self, folder):
        self.folder, self.url = folder, str(folder)
        folder.mkdir(parents=True)

    def set(self, files):
        """Make it hold these texts, by names without an extension."""
        wanted = {f"{name}.txt": text for name, text in files.items()}
        for path in self.folder.glob("*.txt"):
            if path.name not in wanted:
                path.unlink()
            elif path.read_text() == wanted[path.name]:
                del wanted[path.name]
        write(self.folder, wanted)
        age()

    def go_down(self):
        shutil.move(self.folder, f"{self.folder}-away")

    def come_back(self):
        shutil.move(f"{self.folder}-away", self.folder)


class GitPlace(FolderPlace):
    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"git+{folder.as_uri()}"
        self.git("init", "--quiet", "--initial-branch=main")

    def set(self, files):
        super().set(files)
        self.commit()

    def commit(self, files=None, date="2025-03-01T09:30:00+00:00"):
        write(self.folder, files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Edit", GIT_COMMITTER_DATE=date)
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments, **variables):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@docs.test", *arguments]
        variables |= {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.check_output(command, cwd=self.folder, env=variables, text=True).strip()


class SitePlace:
    options = {"site": True}  # noqa: RUF012

    def __init__(self, site, found_by="sitemap"):
        self.site, self.url, self._found_by = site, site.url("/docs/"), found_by

    def set(self, files):
        self.site.routes = {}
        urls = [self.site.publish(f"/docs/{name}", text) for name, text in files.items()]
        if self._found_by == "sitemap":
            self.site.serve("/sitemap.xml", sitemap(urls), "application/xml")
        else:
            self.site.serve("/llms.txt", "".join(f"- [Page]({url})\n" for url in urls), "text/plain")

    def go_down(self):
        self._routes = self.site.routes
        self.site.routes = dict.fromkeys(self._routes, lambda handler: handler.send_error(503))

    def come_back(self):
        self.site.routes = self._routes


def sitemap(urls, kind="urlset"):
    entry = "url" if kind == "urlset" else "sitemap"
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'
    )
