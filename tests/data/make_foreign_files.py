"""Writes h5py.h5 and netcdf4.nc, the files of other programs that the tests load. It needs h5py and netCDF4."""

import h5py
import netCDF4
import numpy as np

numbers = np.arange(30).reshape(6, 5)
with h5py.File("h5py.h5", "w") as file:
    file.create_dataset("big_endian", data=numbers, dtype=">i2").dims[0].label = "row"
    file.create_dataset("packed", data=numbers, dtype=">f4", chunks=(4, 2), compression="gzip", fletcher32=True)
    file.create_dataset("half", data=numbers, dtype="f2")
    file.create_dataset("complex", data=[1 + 2j], dtype=">c8")
    file.create_dataset("lzf", data=np.zeros(1000, "i8"), compression="lzf")
    file.create_dataset("vast", shape=(2**24, 2**24), dtype="f8", chunks=(64, 64))
    file["flags"] = [True, False]
    file["words"] = ["a", "b"]
    file["scalar"] = 3
    file.attrs.update(title="größe", fixed=np.bytes_("abc"), flag=True, small=np.float32([0.5, 2]), phase=1j)

with netCDF4.Dataset("netcdf4.nc", "w") as file:
    for name, extent in {"time": None, "lat": 3, "lon": 5}.items():
        file.createDimension(name, extent)
    variable = file.createGroup("ocean").createVariable("temperature", "f4", ("time", "lat", "lon"), zlib=True)
    variable[:] = numbers.reshape(2, 3, 5)
    variable.units = "K"
