{
  "variables": {
    # -Dstrict=1 makes warnings errors. Users' newer compilers must not fail an install that way.
    "strict%": 0,
    # -Dsanitize=1 builds with AddressSanitizer and UndefinedBehaviorSanitizer.
    "sanitize%": 0,
  },
  "conditions": [
    # Loading shared libraries would cost more than all the rest of a launch. Not every
    # distribution installs the static ones, so this asks the compiler.
    ["sanitize==0", {
      "variables": {
        "static_flag": ["<!@(echo 'int main(){}' | ${CXX:-c++} -static -x c++ - -o /dev/null 2>/dev/null && echo -static || true)"],
      },
    }, {
      "variables": {"static_flag": []},
    }],
  ],
  "target_defaults": {
    "cflags_cc": ["-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-ffunction-sections", "-fdata-sections"],
    "ldflags": ["-Wl,--gc-sections"],
    "conditions": [
      ["strict==1", {"cflags_cc": ["-Werror"]}],
      ["sanitize==1", {
        "cflags_cc": ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
        "ldflags": ["-fsanitize=address,undefined"],
      }],
    ],
  },
  "targets": [
    {
      "target_name": "tether",
      "sources": [
        "native/proc.cc",
        "native/addon/addon.cc",
        "native/addon/census.cc",
        "native/addon/descriptors.cc",
        "native/addon/inotify.cc",
        "native/addon/listener.cc",
        "native/addon/processes.cc",
      ],
      # A Node that shares its libuv keeps uv.h here. Searched last, since it may hold a C library's headers too.
      "cflags": ["-idirafter", "<(node_root_dir)/include"],
      "cflags_cc": ["-isystem", "<!(node -p \"require('path').dirname(require.resolve('node-addon-api'))\")", "-fvisibility=hidden"],
      "defines": ["NAPI_VERSION=8", "NAPI_DISABLE_CPP_EXCEPTIONS", "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS"],
      "ldflags": ["-Wl,-z,nodelete"],
    },
    {
      "target_name": "tether-keeper",
      "type": "executable",
      "sources": [
        "native/proc.cc",
        "native/keeper/channel.cc",
        "native/keeper/fence.cc",
        "native/keeper/fields.cc",
        "native/keeper/keeper.cc",
        "native/keeper/launch.cc",
        "native/keeper/main.cc",
        "native/keeper/relay.cc",
        "native/keeper/tree.cc",
        "native/keeper/truncation.cc",
      ],
      "ldflags!": ["-rdynamic"],
      "ldflags": ["<@(static_flag)"],
    },
    {
      "target_name": "tether-broker",
      "type": "executable",
      "sources": [
        "native/proc.cc",
        "native/keeper/channel.cc",
        "native/keeper/fields.cc",
        "native/broker/address.cc",
        "native/broker/broker.cc",
        "native/broker/call.cc",
        "native/broker/datagram.cc",
        "native/broker/fenced_parent.cc",
        "native/broker/filter.cc",
        "native/broker/ip_sockets.cc",
        "native/broker/main.cc",
        "native/broker/metadata.cc",
        "native/broker/paths.cc",
        "native/broker/socket.cc",
        "native/broker/socket_list.cc",
        "native/broker/terminals.cc",
        "native/broker/unix_sockets.cc",
        "native/broker/waits.cc",
      ],
      "ldflags!": ["-rdynamic"],
      "ldflags": ["<@(static_flag)"],
    },
  ],
}
