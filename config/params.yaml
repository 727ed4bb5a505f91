# Every parameter at its default. Copy this file, edit it, and launch with params_file:=<copy>.
# The /** makes it apply in any namespace.

/**:
  ros__parameters:
    # Configure and activate without a lifecycle manager
    autostart: true
    # A backlog that would take longer is dropped for the newest [s]; 0.01 to 60
    max_delay: 0.2
    # The classes that are people; `all` takes any
    classes: ["person", "pedestrian", "0"]
    # Boxes that score less are ignored; 0 takes all; 0 to 1000
    min_score: 0.0
    # Track the boxes even if they come with usable ids
    ignore_ids: false
    # Of the picture that boxes refer to; 0 if that is the image [px]; 0 to 65535
    detector_width: 0
    # 0 if that picture is square [px]; 0 to 65535
    detector_height: 0
    # How the image was fitted into it; stretch, letterbox, letterbox_top_left, crop, letterbox_crop
    detector_fit: "stretch"
    # Read image/compressed even where raw images are published
    compressed: false

/**/predictor:
  ros__parameters:
    # Of the camera's images; 0 reads camera_info [px]; 0 to 65535
    image_width: 0
    # Set together with `image_width` [px]; 0 to 65535
    image_height: 0
    # The frame of forecasts in metres
    fixed_frame: "odom"
    # The first of these in TF lies on the ground; failing that, the fixed frame does
    base_frames: ["base_footprint", "base_link"]
    # Use camera_info for the boxes even if they name another frame
    ignore_frame_id: false
    # The detector looks at rectified images
    rectified: false
    # The mean height of people's boxes [m]; 0.5 to 2.5
    person_height: 1.75
    # Of a person in the cloud and the grid [m]; 0.05 to 2
    person_radius: 0.3
    # The grid's costs reach farther from people by this [m]; 0 to 5
    robot_radius: 0.25
    # How far ahead the cloud reaches [s]; 0 to 4.8
    cloud_horizon: 1.0
    # A future that is less likely is left out of the cloud; 0 to 1
    cloud_probability: 0.1
    # How far ahead the grid reaches [s]; 0 to 4.8
    grid_horizon: 4.8
    # The side of a cell [m]; 0.02 to 1
    grid_resolution: 0.1
    # Along each side, around the robot; 10 to 1000
    grid_cells: 160
    # motion, lstm, fpl, or your own as module:Class
    network: "motion"
    # File from `aol train trajectory`; empty for the shipped weights
    weights: ""
    # For metres: ground, or your own as module:Class
    ground_network: "ground"
    # As `weights`, for the ground network
    ground_weights: ""
    # The variant of AOL; default, lone_master, paper, b_aol
    method: "default"
    # Learn nothing more, and forecast with what is known
    frozen: false
    # How much of the past the network is shown [s]; 0.1 to 1.5
    history: 1.5
    # The same for the ground network [s]; 0.2 to 3.2
    ground_history: 3.2
    # After a longer gap, a track in pixels starts anew, and nothing is learned across it [s]; 0.25 to 1.5
    max_gap: 0.5
    # Boxes that score less are forecast but never learned from; 0 to 1000
    min_confidence: 0.5
    # Members of the pool, the master included; 1 to 100
    pool_size: 10
    # Time between chances for a copy of the master to join [s]; 0.1 to 600
    review_period: 1.0
    # Time constant of the errors that weigh the members [s]; 0.1 to 600
    error_memory: 10.0
    # Least time between training rounds [s]; 0.01 to 60
    train_period: 0.1
    # Gradient steps in a training round; 1 to 100
    train_steps: 2
    # Samples in a gradient step; 2 to 4096
    batch_size: 128
    # Adam's step size; 1e-06 to 0.01
    learning_rate: 0.001
    # Past samples kept for training; 100 to 1000000
    replay_size: 10000
    # Where the master trains; auto, cpu, cuda
    device: "cpu"
    # Seed for drawing training batches; 0 to 2147483647
    seed: 0
    # Where what is learned is kept between runs; empty keeps nothing
    state_file: ""
    # Time between saves [s]; 0.1 to 86400
    save_period: 300.0

/**/features:
  ros__parameters:
    # The image network with optical flow, the slower video network, or both; inception, xclip, both
    backbone: "inception"
    # A model's name on huggingface.co, or a folder that holds its model.safetensors
    inception: "timm/inception_v3.tv_in1k"
    # The same for X-CLIP, whose folder needs config.json too
    xclip: "microsoft/xclip-base-patch32"
    # Where they run; auto, cpu, cuda
    device: "auto"
    # Cores that they may use on a CPU; 1 to 256
    threads: 1
    # People described per image, taking turns; 0 ignores detections; 0 to 64
    max_people: 2
    # Smaller people are passed over [px]; 8 to 10000
    min_height: 64

/**/action:
  ros__parameters:
    # Empty for pedestrian labels; `jhmdb` for film actions; or a file from `aol train action`
    model: ""
    # Probability that a label needs; 0 takes the model's own; 0 to 1
    threshold: 0.0
    # A subject without features for longer is forgotten [s]; 0.1 to 60
    max_gap: 1.5

/**/visualizer:
  ros__parameters:
    # Stamps closer than this are the same frame [s]; 0.001 to 1
    slop: 0.01
    # Images kept while their predictions are awaited; 1 to 300
    queue_size: 30
