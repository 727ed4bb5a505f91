# What to merge into your Nav2 parameters. See docs/nav2.md.

local_costmap:
  local_costmap:
    ros__parameters:
      rolling_window: true
      # These two belong to the costmap, not to the layer. Without the first, the layer would erase
      # the obstacles below it; without the second, it would ignore every cost short of lethal.
      use_maximum: true
      trinary_costmap: false
      plugins: [voxel_layer, forecast_layer, inflation_layer]
      forecast_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /forecast_grid
        map_subscribe_transient_local: true

collision_monitor:
  ros__parameters:
    # A zone reads every source unless its sources_names says otherwise, so a stop zone now stops
    # the robot for where someone is about to be. The predictor's `cloud_horizon` sets how far ahead.
    observation_sources: [scan, forecasts]
    forecasts:
      type: pointcloud
      topic: /forecast_cloud
      min_height: 0.0
      max_height: 1.0
      enabled: true
