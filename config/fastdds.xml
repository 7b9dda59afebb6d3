<?xml version="1.0" encoding="UTF-8"?>
<!--
  Lets raw images cross between processes on one machine. Fast DDS's own shared memory holds 512 kB,
  which is less than one image, so a best-effort camera loses most of them.

  It only adds a larger segment. It names no network transport, so ROS_LOCALHOST_ONLY,
  ROS_AUTOMATIC_DISCOVERY_RANGE and discovery servers work as they do without it.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
