looplab_layer(import SOURCES har.cpp openapi.cpp requests_file.cpp schema.cpp USES load)
