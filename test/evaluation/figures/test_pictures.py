from fixseg_ros.evaluation.figures.pictures import side_by_side, stage_pictures, swing


def test_the_first_frame_shows_objects_and_every_stage_has_a_picture_of_its_own():
    ((image, result),) = swing(1)
    assert result.objects
    pictures = stage_pictures(image, result).values()
    assert {picture.shape for picture in pictures} == {image.shape}
    assert len({picture.tobytes() for picture in pictures}) == 6
    height, width, _ = side_by_side(image, result).shape
    assert width > 2 * height
