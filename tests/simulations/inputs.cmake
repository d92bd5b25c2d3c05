# Starts the folder `files` anew, with the inputs of the runs.
file(REMOVE_RECURSE files)
file(STRINGS "${DATA}/lpt_pm.txt" rows REGEX "^pk ")
list(TRANSFORM rows REPLACE "^pk (.+) (.+)" "\\1,\\2\r\n")
string(JOIN "" table ${rows})
file(WRITE files/spectrum.csv "k,P(k)\r\n${table}")
file(WRITE files/unsorted.txt "0.2 1\n0.1 1\n")
file(WRITE files/vast.txt "0.001 1e90\n100 1e90\n")
file(WRITE files/pm.cfg "size = 6x8x8\nbox = 60 80 80\ndtype = f64\nsteps = 3\npower_spectrum = files/spectrum.csv\n")
file(COPY "${DATA}/format1/pm" "${DATA}/format1/ferro" "${DATA}/format1/stopped" "${DATA}/format1/finished"
     DESTINATION files/format1)

file(WRITE files/indexed.tsv "\tk\tP\n0\t0.001\t3900.5\n1\t0.01\t22000.25\n2\t0.1\t5500.75\n3\t1.5\t35.125\n")
file(WRITE files/redshifts.csv "k,P(z=1),P(z=0)\n0.001,1,3900.5\n1.5,1,35.125\n")
file(WRITE files/gigapascal.csv "pressure,-4.8,GPa\n")
file(COPY "${DATA}/material.json" DESTINATION files)
file(READ "${DATA}/material.json" record)
string(REPLACE "eV/cell" "GPa" record "${record}")
file(WRITE files/gigapascal.json "${record}")
