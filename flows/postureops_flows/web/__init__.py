"""The web app: server-rendered pages and a JSON API, over the functions that commands call too."""
