#pragma once

#define METALPROOF_VERSION "0.3.0"
