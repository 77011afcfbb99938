"""The web app: screens that the service renders, for the team that runs a collection."""
