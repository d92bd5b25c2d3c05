# What the programs make of tables, configs, flags and material records. The suites `pm` and `ferro` try many more.

set(start $<TARGET_FILE:kshard-pm> --size 4 --box 40 --steps 0)
add_run(pm.indexed_table RANKS 2 CODE 0
        ONCE "k is column 2, 'k'. P is column 3, 'P'. 4 rows, k from 0.001 to 1.5 h/Mpc, sigma8 = 1.41[45]"
        COMMAND ${start} --power-spectrum files/indexed.tsv --output files/indexed.h5)
add_run(pm.chosen_columns CODE 0 ONCE "P is column 3, 'P.z=0.'"
        COMMAND ${start} --power-spectrum files/redshifts.csv --columns 1,3 --output files/chosen.h5)
add_refusal(pm.doubtful_columns "redshifts.csv, line 1: .* choose with --columns" ${start} --power-spectrum files/redshifts.csv)
add_refusal(pm.one_column "expected two columns" ${start} --power-spectrum files/redshifts.csv --columns 3)
add_refusal(pm.short_table "needs k from 0.19635 to 5.4414 h/Mpc" $<TARGET_FILE:kshard-pm> --size 32
            --power-spectrum files/indexed.tsv)
add_refusal(pm.unknown_flag "no option '--omega-c'. is it '--omega-b' or '--omega-m'" ${start} --omega-c 0.25)

# Only the elastic energy is not 0: 8 sites times (3 B11 / 2 + 3 B12) 0.01^2.
set(at_rest $<TARGET_FILE:kshard-ferro> --size 2 --steps 0 --dtype f64)
add_run(ferro.material RANKS 2 CODE 0 ONCE "4.02 angstrom, at 0 kbar.*\nhomo_elastic +0.252 eV"
        COMMAND ${at_rest} --material files/material.json --output files/material.h5)
add_run(ferro.material_overridden CODE 0 ONCE "at 5 kbar.*\nhomo_elastic +0.144 eV"
        COMMAND ${at_rest} --material files/material.json --b12 0 --pressure 5 --output files/overridden.h5)
add_refusal(ferro.material_unit "gigapascal.json: units.elastic must be" ${at_rest} --material files/gigapascal.json)
add_refusal(ferro.config_unit "line 1: pressure takes one value .In kbar." ${at_rest} --config files/gigapascal.csv)
