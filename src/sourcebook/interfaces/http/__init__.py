"""The HTTP API and the web app's files. It translates requests for a `Host` and holds no logic of its own."""
