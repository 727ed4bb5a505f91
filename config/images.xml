<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's usual transports, with a shared-memory segment large enough for camera images. -->
<dds xmlns="http://www.eprosima.com"><profiles>
  <transport_descriptors>
    <transport_descriptor><transport_id>udp</transport_id><type>UDPv4</type></transport_descriptor>
    <transport_descriptor><transport_id>shm</transport_id><type>SHM</type><segment_size>33554432</segment_size></transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true"><rtps>
    <useBuiltinTransports>false</useBuiltinTransports>
    <userTransports><transport_id>udp</transport_id><transport_id>shm</transport_id></userTransports>
  </rtps></participant>
</profiles></dds>
