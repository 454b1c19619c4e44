package kernel

import "golang.org/x/sys/windows"

// hasI8MM asks the system, because x/sys/cpu does not on Windows.
func hasI8MM() bool {
	return windows.IsProcessorFeaturePresent(windows.PF_ARM_V82_I8MM_INSTRUCTIONS_AVAILABLE)
}
