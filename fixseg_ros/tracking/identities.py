"""Give the tracks the ids by which the map knows their objects."""

from __future__ import annotations

from dataclasses import replace

from fixseg_ros.tracking.object_map import ObjectMap
from fixseg_ros.tracking.object_views import ObjectView
from fixseg_ros.tracking.recognition import looks_the_same, recognise, strayed
from fixseg_ros.tracking.shape import Shape
from fixseg_ros.tracking.track import Tracks


def identify(
    tracks: Tracks,
    views: dict[int, ObjectView],
    shapes: dict[int, Shape],
    known: ObjectMap,
    travelled: float,
) -> tuple[Tracks, dict[int, ObjectView], dict[int, Shape]]:
    """The first three arguments under the right ids. An entry that proves a double is removed.

    The tracker goes by the picture, and after a quick turn may continue a track with another
    object. So one that has left its entry's place is taken for a stranger, until that fails.
    """
    sightings = {number: view.sighting(shapes.get(number)) for number, view in views.items()}
    strays = [
        number
        for number, view in views.items()
        if number in known.entries
        and not view.track.missed
        and strayed(sightings[number], known.entries[number], travelled)
    ]
    for number in strays:  # no entry has a negative id
        del sightings[number]
        sightings[-number] = views[number].sighting(None)
    older = {abs(n): old for n, old in recognise(sightings, known, travelled).items() if old != -n}
    fresh = tracks.free_ids(known.entries)
    new = {
        number: next(fresh)
        for number in strays
        if number not in older
        and (
            number in older.values()
            or not looks_the_same(sightings[-number], known.entries[number])
        )
    }
    names = older | new
    if not names:
        return tracks, views, shapes

    kept = {n: shape for n, shape in shapes.items() if n not in names and n not in names.values()}
    for number in older.keys() - strays:
        known.remove(number)
        if number in shapes and shapes[number].whole:
            kept[older[number]] = shapes[number]
    tracks = tracks.renamed(names, {n: views[n].histogram for n in strays if n in names})
    tracks = replace(tracks, last_id=[tracks.last_id, *new.values()][-1])
    by_id = {track.id: track for track in tracks.all}
    renamed = {names.get(number, number): view for number, view in views.items()}
    return tracks, {n: replace(view, track=by_id[n]) for n, view in renamed.items()}, kept
