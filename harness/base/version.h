#pragma once

#define METALPROOF_VERSION "0.4.0"
