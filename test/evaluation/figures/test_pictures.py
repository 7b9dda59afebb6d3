from fixseg_ros.evaluation.figures.pictures import stage_pictures, table_frame, tour


def test_the_frame_shows_objects_and_every_stage_has_a_picture_of_its_own():
    image, result = table_frame()
    assert result.objects and not result.carried
    pictures = stage_pictures(image, result).values()
    assert {picture.shape for picture in pictures} == {image.shape}
    assert len({picture.tobytes() for picture in pictures}) == 6


def test_the_tours_frames_differ_and_are_of_one_size():
    first, last = tour((0, 10))
    assert first.shape == last.shape and (first != last).any()
