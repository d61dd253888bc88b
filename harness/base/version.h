#pragma once

#define METALPROOF_VERSION "0.2.0"
