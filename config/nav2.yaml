# What to merge into your Nav2 parameters, on Jazzy and later. docs/nav2.md gives the reasons.
# Topics are relative, so this also suits a robot in a namespace.

local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom  # the predictor's fixed_frame
      rolling_window: true
      width: 6
      height: 6
      update_frequency: 20.0  # people move; and from Lyrical on, the controller waits for each update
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
    FollowPath:  # MPPI. With its stock weights, it keeps to the path and drives through the costs
      wz_std: 1.5
      temperature: 0.1
      CostCritic:
        cost_weight: 14.0
      PathAlignCritic:
        cost_weight: 1.0

collision_monitor:
  ros__parameters:
    observation_sources: [scan, forecasts]
    forecasts:
      type: pointcloud
      topic: forecast_cloud
      min_height: 0.0
      max_height: 1.0
      source_timeout: 1.0  # the robot stops when the detector or the predictor has been silent so long
      enabled: true
    polygons: [FootprintApproach, ForecastSlowdown]
    # Give every stop or approach zone of your own this line too. One that reads the forecasts
    # holds the robot still, in every direction, when someone is about to walk through it.
    FootprintApproach:
      sources_names: [scan]
      footprint_topic: local_costmap/published_footprint
    ForecastSlowdown:
      type: velocity_polygon
      action_type: slowdown
      sources_names: [forecasts]
      slowdown_ratio: 0.6
      min_points: 1
      velocity_polygons: [forward, otherwise]
      forward:  # from the robot's front, and as wide as the robot
        points: "[[0.2, 0.25], [0.9, 0.25], [0.9, -0.25], [0.2, -0.25]]"
        linear_min: 0.01
        linear_max: 100.0
        theta_min: -100.0
        theta_max: 100.0
      otherwise:  # has no area, so reversing and turning on the spot are never slowed
        points: "[[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]]"
        linear_min: -100.0
        linear_max: 0.01
        theta_min: -100.0
        theta_max: 100.0
