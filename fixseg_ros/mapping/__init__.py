"""In metres: landmarks, their association with sightings, surfaces, and the map's file."""
