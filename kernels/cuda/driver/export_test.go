package driver

// DeviceFiles lets a test choose whether the machine seems to have a GPU.
var DeviceFiles = &deviceFiles
