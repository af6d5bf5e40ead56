package toolkit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebitengine/purego"

	"github.com/sparsetrace/sparsetrace/kernels/cuda/driver"
)

// AnyArch asks [Compiler] for an NVRTC without naming a GPU.
const AnyArch = 0

// Compiler loads the best NVRTC that compiles for arch, as in [driver.Info], and whose
// code the driver can load. That need not be the newest: a new release drops old GPUs.
func Compiler(arch int) (Copy, error) { return compiler(arch, driver.Version()) }

func compiler(arch, driverVersion int) (Copy, error) {
	return firstThat(NVRTC, func(c *Copy) error {
		major, archs, err := c.describe()
		switch {
		case err != nil:
			return err
		case driverVersion != 0 && major > driverVersion/1000:
			return NVRTC.tooNew(c.File, driverVersion)
		case arch == AnyArch || slices.Contains(archs, int32(arch)):
			return nil
		}
		problem := fmt.Sprintf("NVRTC %s (%s) cannot compile for sm_%d", c.Version, c.File, arch)
		if oldest := int(slices.Min(archs)); arch > oldest {
			return fmt.Errorf("%s: the GPU is newer than the toolkit; for the latest release, %s", problem, NVRTC.remedy(releaseFor(driverVersion)))
		} else if major > slices.Min(releases) {
			return fmt.Errorf("%s: its oldest GPU is sm_%d; %s", problem, oldest, NVRTC.remedy(slices.Min(releases)))
		}
		return fmt.Errorf("%s: the GPU is too old for CUDA 12; use another, or --device cpu", problem)
	})
}

// describe sets the version of a copy of NVRTC, and returns its release and the GPUs it knows.
func (c *Copy) describe() (release int, archs []int32, err error) {
	var (
		version   func(major, minor *int32) int32
		archCount func(*int32) int32
		archList  func([]int32) int32
	)
	for name, function := range map[string]any{
		"nvrtcVersion": &version, "nvrtcGetNumSupportedArchs": &archCount, "nvrtcGetSupportedArchs": &archList,
	} {
		address, err := purego.Dlsym(c.Handle, name)
		if err != nil {
			return 0, nil, fmt.Errorf("%s is not NVRTC 12 or later; set %s to a copy that is", c.File, NVRTC.variable())
		}
		purego.RegisterFunc(function, address)
	}
	var major, minor, count int32
	if version(&major, &minor) == 0 && archCount(&count) == 0 {
		archs = make([]int32, count)
	}
	if len(archs) == 0 || archList(archs) != 0 {
		return 0, nil, fmt.Errorf("%s does not answer, and may be a stub; set %s to a working copy", c.File, NVRTC.variable())
	}
	c.Version = fmt.Sprintf("%d.%d", major, minor)
	// Only the file's name has the patch level, and in a wheel not even that.
	if _, named, _ := strings.Cut(filepath.Base(c.File), ".so."); strings.HasPrefix(named, c.Version+".") {
		c.Version = named
	}
	return int(major), archs, nil
}

// Includes returns the folders of headers, such as cuda_fp16.h and CUB's, that were
// installed with the NVRTC in the given file. There are none if it came alone.
func Includes(nvrtc string) []string {
	var dirs []string
	for _, include := range []string{
		"../include", "../include/cccl", // a toolkit, conda, or CUDA 13's wheels
		"../../cuda_runtime/include", "../../cuda_cccl/include", "../../cuda_nvcc/include", // CUDA 12's wheels
		"../../include", // a distribution's packages
	} {
		dir := filepath.Join(filepath.Dir(nvrtc), include)
		if slices.ContainsFunc([]string{"cuda_fp16.h", "cub/cub.cuh", "crt/host_defines.h"}, func(header string) bool {
			_, ok := resolve(filepath.Join(dir, header))
			return ok
		}) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
