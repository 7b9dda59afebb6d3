"""The search for the plane that things stand on."""
