#pragma once

#define METALPROOF_VERSION "0.5.0"
