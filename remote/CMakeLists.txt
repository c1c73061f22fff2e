# The protocol and the sessions that speak it use no socket, so they also build for WebAssembly.
kiln_add_layer(rpc
  SOURCES
    protocol/batch.cpp
    protocol/device_text.cpp
    protocol/frame_reader.cpp
    protocol/handshake.cpp
    protocol/items.cpp
    protocol/message.cpp
    session/any_device_module.cpp
    session/devices.cpp
    session/scratch.cpp
    session/served_device.cpp
    session/server_session.cpp
    session/services.cpp
  USES kiln_core)
target_link_libraries(kiln_rpc PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(kiln_rpc SYSTEM PUBLIC ${KILN_DLPACK_INCLUDE_DIR})
target_link_libraries(kiln PRIVATE kiln_rpc)
if(EMSCRIPTEN)
  return()
endif()

find_package(Boost 1.81 REQUIRED)
kiln_add_layer(remote
  SOURCES
    client/batch_pipeline.cpp
    client/channel.cpp
    client/remote_device.cpp
    client/session.cpp
    client/session_memory.cpp
    client/url.cpp
    protocol/tracker.cpp
    server/listener.cpp
    server/serve.cpp
    server/supervisor.cpp
    server/tracker_link.cpp
    server/worker.cpp
    transport/stream.cpp
    transport/tcp.cpp
    transport/websocket.cpp
  USES kiln_rpc)
target_link_libraries(kiln_remote PRIVATE Boost::headers nlohmann_json::nlohmann_json)
target_link_libraries(kiln PRIVATE kiln_remote)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# GCC takes the way in which Asio recycles coroutines' frames for a fault.
target_compile_options(kiln_remote PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-mismatched-new-delete>)
