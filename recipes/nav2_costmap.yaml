# Marks small things on the floor, which a lidar looks over, in Nav2's local costmap.
# Merge this into your Nav2 parameters, and keep your own layers in `plugins`.
local_costmap:
  local_costmap:
    ros__parameters:
      # Before the inflation layer, so that the marks are inflated.
      plugins: [voxel_layer, small_objects_layer, inflation_layer]
      # A layer of its own, or the lidar's rays would clear the marks.
      small_objects_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        # Heights are in the costmap's global_frame. These take the floor to be within 0.1 m of z = 0.
        min_obstacle_height: -0.1
        max_obstacle_height: 0.4
        observation_sources: objects
        objects:
          topic: /fixseg/points
          data_type: PointCloud2
          # The cloud has no floor, so its rays cannot show where an object has gone.
          marking: true
          clearing: false
          min_obstacle_height: -0.1
          max_obstacle_height: 0.4
          obstacle_max_range: 2.5
