"""The boundary map: graph networks classify regions and borders, and a filter adds the past."""
