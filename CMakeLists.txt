cmake_minimum_required(VERSION 3.16)
project(aol_ros)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Action.msg
  msg/ActionArray.msg
  msg/CameraMotion.msg
  msg/Features.msg
  msg/FeaturesArray.msg
  msg/GroundPrediction.msg
  msg/GroundPredictionArray.msg
  msg/Person.msg
  msg/PersonArray.msg
  msg/Prediction.msg
  msg/PredictionArray.msg
  DEPENDENCIES builtin_interfaces std_msgs
)

# rosidl has already installed a Python package of this name, so
# ament_python_install_package cannot be used. The source is added to that package instead.
option(WITH_PYTHON_SOURCE "Off where pip installs the source, or it is run in place" ON)
if(WITH_PYTHON_SOURCE)
  ament_get_python_install_dir(python_dir)
  install(DIRECTORY aol_ros/ DESTINATION ${python_dir}/${PROJECT_NAME}
    PATTERN __pycache__ EXCLUDE
  )
endif()
install(DIRECTORY scripts/ DESTINATION lib/${PROJECT_NAME} USE_SOURCE_PERMISSIONS)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 900 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
