#pragma once

#define METALPROOF_VERSION "0.1.0"
