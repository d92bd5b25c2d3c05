"""Writes the files of other programs that the tests load.

It needs h5py and netCDF4, on x86-64 for its long double. Only an h5py with HDF5 2 writes hdf5_2.h5.
"""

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


def add_stored(file: h5py.File, name: str, datatype: h5py.h5t.TypeID, cells: np.ndarray) -> None:
    """Adds a dataset of a type that NumPy lacks, from an array with the bytes of its cells."""
    dataset = h5py.h5d.create(file.id, name.encode(), datatype, h5py.h5s.create_simple(cells.shape))
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, cells, mtype=datatype)


def pairs(members: list[tuple[str, str]]) -> np.ndarray:
    """The numbers k - k i, in a compound whose real part has a name that starts with an r."""
    cells = np.zeros(numbers.shape, members)
    for name in cells.dtype.names:
        cells[name] = numbers if name[0] in "rR" else -numbers
    return cells


third = np.longdouble(1) / 3
with h5py.File("types.h5", "w", libver=("v108", "v110")) as file:
    file["time"] = 12.5
    file["count"] = np.array(2**63 + 5, ">u8")
    file["title"] = "größe"
    file["fixed"] = np.array([[b"abc"]], "S8")
    file["phase"] = 1 - 2j
    file["third"] = third
    file["null"] = h5py.Empty("f8")

    for name, base in {"enum": "u1", "wide_enum": ">i4"}.items():
        file.create_dataset(name, data=[0, 1, 2, 2], dtype=h5py.enum_dtype({"a": 0, "b": 1, "c": 2}, base))

    cells = np.arange(48).reshape(4, 4, 3)
    file.create_dataset("vectors", (4, 4), "(3,)f8")[...] = cells
    file["vectors"].dims[0].label = "y"
    file.create_dataset("chunked_vectors", (4, 4), "(3,)>i2", chunks=(3, 2))[...] = cells
    rows = h5py.h5t.array_create(h5py.h5t.STD_U8LE, (3,))
    add_stored(file, "nested", h5py.h5t.array_create(rows, (4,)), cells.astype("u1").reshape(4, 12).view("V12")[:, 0])
    file.create_dataset("one_cell", (), "(3,)f4")[...] = [0, 1, 2]

    file["long_double"] = np.array([third, -np.inf, np.nan, np.longdouble("1e400")])
    add_stored(file, "bitfield", h5py.h5t.STD_B16BE, np.array([1, 0x8002], ">u2"))
    twelve_bits = h5py.h5t.STD_I32LE.copy()
    twelve_bits.set_precision(12)
    twelve_bits.set_offset(4)
    add_stored(file, "int12", twelve_bits, np.array([0x7FF0, 0x8000], "<u4"))
    brain = h5py.h5t.IEEE_F32LE.copy()
    brain.set_fields(15, 7, 8, 0, 7)
    brain.set_precision(16)
    brain.set_size(2)
    add_stored(file, "bfloat16", brain, np.array([0x3FC0, 0x7E80], "<u2"))
    wide = h5py.h5t.STD_I64LE.copy()
    wide.set_size(16)
    wide.set_precision(128)
    add_stored(file, "int128", wide, np.array([7, 0, 0, 1], "<u8").view("V16"))

    file["re_im"] = pairs([("re", "f4"), ("im", "f4")])
    file["Imag_Real"] = pairs([("Imag", ">f4"), ("Real", "f8")])
    file["R_I"] = pairs([("R", "i2"), ("I", "i2")])
    file["points"] = np.zeros(2, [("r", "f4"), ("phi", "f4")])
    log = h5py.h5t.create(h5py.h5t.COMPOUND, 8)
    log.insert(b"when", 0, h5py.h5t.UNIX_D32LE)
    log.insert(b"level", 4, h5py.h5t.IEEE_F32LE)
    h5py.h5d.create(file.id, b"log", log, h5py.h5s.create_simple((2,)))

    file.attrs["large"] = np.array([1, 2**63 + 5], "u8")
    file.attrs["small"] = np.array([1, 2], "u8")
    file.attrs["half"] = np.longdouble(0.5)
    file.attrs["third"] = third
    file.attrs.create("state", 2**63 + 5, dtype=h5py.enum_dtype({"on": 1}, ">u8"))
    file.attrs["no_key"] = np.array((0.5, 2**40), [("key0", "f8"), ("key1", "i8")])

with h5py.File("links.h5", "w", libver=("v108", "v110")) as file:
    file["group/u"] = [0, 1, 2]
    file["group/up"] = h5py.SoftLink("/")
    file["soft"] = h5py.SoftLink("/group/u")
    file["dangling"] = h5py.SoftLink("/nowhere")
    file["loop"] = h5py.SoftLink("/loop")
    file["external"] = h5py.ExternalLink("types.h5", "/time")
    file["lost"] = h5py.ExternalLink("absent.h5", "/u")

# As MATLAB's -v7.3 has it: after a block of its own, and complex numbers as `real` and `imag`.
with h5py.File("matlab.mat", "w", userblock_size=512) as file:
    file["x"] = numbers.astype("f8")
    file["z"] = pairs([("real", "f8"), ("imag", "f8")])

with netCDF4.Dataset("packed.nc", "w") as file:
    file.createDimension("x", 4)

    def add_variable(name: str, dtype: str, values: object, fill: int | None = None, **attributes: object) -> None:
        variable = file.createVariable(name, dtype, ("x",) * np.ndim(values), fill_value=fill)
        variable.set_auto_maskandscale(False)
        variable[...] = values
        variable.setncatts(attributes)

    add_variable("packed", "i2", [0, 150, -32767, -200], -32767, scale_factor=0.01, add_offset=300.0)
    add_variable("bytes", "i1", [1, -2, -1, -128], -1, scale_factor=np.float32(0.5), _Unsigned="true")
    add_variable("masked", "f4", [1, -999.9, 3, 7], 7, missing_value=-999.9)
    add_variable("counts", "i4", [1, -1, -2, 4], missing_value=[-1, -2])
    add_variable("scaled", "f4", [0, 1, 2, 3], scale_factor=np.float32(2))
    add_variable("level", "i2", 150, scale_factor=0.01, add_offset=300.0)

if h5py.version.hdf5_version_tuple >= (2,):
    with h5py.File("hdf5_2.h5", "w") as file:
        add_stored(file, "z", h5py.h5t.COMPLEX_IEEE_F32BE, (numbers - 1j * numbers).astype(">c8"))
