# Every parameter of fixseg_node, at its default. Copy this file, and give the copy to
# `ros2 launch fixseg_ros fixseg.launch.py params_file:=FILE` or `fixseg run --params FILE`.
# Each is also a launch argument, with its type and description from here.
/**:
  ros__parameters:
    # Where shape comes from: motion (one moving camera), depth, or stereo.
    source: motion

    # raw, or compressed to read image/compressed and right/image/compressed.
    image_transport: raw

    # raw, or compressedDepth to read depth/compressedDepth.
    depth_image_transport: raw

    # fused, or one of the two papers as published: mishra, kootstra.
    method: fused

    # Report only objects that last from frame to frame. Turn it off for stills.
    persistence: true

    # Also drop objects whose goodness, from 0 to 1, is below this.
    min_goodness: 0.0

    # A file written by `fixseg train`. Empty for the shipped models.
    weights: ''

    # The most threads to segment on. 0 leaves it to OpenCV, which takes every core.
    threads: 0

    # Take a second look with large models, behind the camera. Run `fixseg models` first.
    detector: false

    # The folder that `fixseg models` wrote. Empty for the user's cache.
    models: ''

    # Where the image network runs: cpu, or with onnxruntime-gpu installed, cuda or tensorrt.
    provider: cpu

    # Report objects on all surfaces, or only on those that look like the sample: sampled.
    surfaces: all

    # Drop objects whose box is more metres than this from the camera. 0 is no limit.
    max_range: 0.0

    # Drop objects whose box's longest side is under so many metres.
    min_size: 0.005

    # Drop objects whose box's longest side is over so many metres. 0 is no limit.
    max_size: 1.5

    # Drop objects outside the least x, y, z and the greatest x, y, z, in metres in the fixed frame.
    # All zero is everywhere. In a file, ROS wants all six written alike: 1.0, not 1.
    workspace: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

    # Seconds for which the map keeps an unseen object. 0 keeps it until it is seen to be gone.
    memory: 0.0

    # An image file of the bare surface, used until one arrives on surface_sample.
    # With neither, the node works the surface out from the scene.
    surface_image: ''

    # An image file whose non-zero pixels are never an object, such as the robot's own body.
    ignore_image: ''

    # The fixed frame of the map, with z up. Empty for odom if TF links it to the camera, and
    # otherwise for gravity alone from base_link.
    target_frame: ''

    # The file that the map is loaded from at the start, and saved in every minute and at the end.
    # With none, the map ends with the node.
    map_file: ''

    # Set it when `image` is a rectified topic, to use P from camera_info instead of K and D.
    # Stereo always does.
    rectified: false

    # Seconds by which the stamps of an image and its depth or right image may differ.
    # 0 is half the measured time between frames.
    sync_tolerance: 0.0

    # Metres for each stored unit of depth. 0 goes by the encoding: millimetres or metres.
    depth_scale: 0.0

    # Depth whose frame_id is not the image's is registered, by depth/camera_info and TF.
    # Turn this off if your driver registers it but names it otherwise.
    check_depth_frame: true

    # Refuse a calibration that seems to be for another image size.
    check_calibration: true
