# What to merge into your Nav2 parameters, on Humble. docs/nav2.md gives the reasons.
# Do not give `forecast_cloud` to Humble's collision monitor. All its zones read all its sources,
# whichever way the robot moves, so a forecast would keep the robot from backing away.

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom  # the predictor's fixed_frame
      rolling_window: true
      width: 6
      height: 6
      update_frequency: 20.0  # people move
      # These three belong to the costmap, not to the layer. Otherwise the layer would erase the
      # obstacles below it, its costs would be ignored, and unknown cells would hide them.
      use_maximum: true
      trinary_costmap: false
      track_unknown_space: false
      plugins: [voxel_layer, forecast_layer, inflation_layer]
      forecast_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: forecast_grid
        map_subscribe_transient_local: true
      # The controller's weight on costs is raised below, and it weighs walls' costs too. With this
      # steeper inflation, narrow doors stay passable. The global costmap still centres the path.
      inflation_layer:
        cost_scaling_factor: 25.0

controller_server:
  ros__parameters:
    FollowPath:  # DWB. For MPPI, take this part from nav2.yaml
      BaseObstacle.sum_scores: true  # else it looks only at where each trajectory ends
