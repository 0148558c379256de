"""Measures Trawl beside OpenSearch, and checks that their answers agree."""
