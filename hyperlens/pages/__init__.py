"""Results and evaluations as web pages: the parts that a saved page and the web app share."""
