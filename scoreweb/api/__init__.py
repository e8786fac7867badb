"""The JSON API. Its routes call the same services as the pages, with the same roles."""
