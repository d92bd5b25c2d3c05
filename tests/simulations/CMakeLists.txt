# kshard-pm and kshard-ferro as users run them. `simulations` then compares the files of the runs.

kshard_add_suite(simulations FOLDER . FILES files RANKS 1)
add_test(NAME simulations.inputs COMMAND "${CMAKE_COMMAND}" "-DDATA=${PROJECT_SOURCE_DIR}/tests/data" -P
                                         "${CMAKE_CURRENT_SOURCE_DIR}/inputs.cmake")
set_tests_properties(simulations.inputs PROPERTIES FIXTURES_SETUP simulation_inputs)
set_tests_properties(simulations.1 PROPERTIES FIXTURES_REQUIRED simulation_files)

function(add_run name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "AFTER" "")
  kshard_add_test(${name} ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED "simulation_inputs;${arg_AFTER}"
                                          FIXTURES_SETUP "simulation_files;${name}")
endfunction()

function(add_refusal name expected)
  kshard_add_test(${name} RANKS 2 CODE 1 ONCE "${expected}" NEVER "Wrote" COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED simulation_inputs)
endfunction()

set(pm $<TARGET_FILE:kshard-pm>)
set(universe ${pm} --config files/pm.cfg --steps 10 --snapshots 0.1,0.5,1)
add_run(pm.start RANKS 4 CODE 0 ONCE "Wrote files/start.png" COMMAND ${pm} --config files/pm.cfg --steps 0 --output files/start.h5)
add_run(pm.whole CODE 0 ONCE "step 10 of 10, a = 1.0000, 0:00:00 left\n.*\npaint " COMMAND ${universe} --output files/pm_whole.h5)
add_run(pm.stopped RANKS 3 CODE 0 ONCE "Stopped after step 5" COMMAND ${universe} --output files/pm.h5 --stop-after 5 --pdims 1x3)
add_run(pm.other_seed AFTER pm.stopped CODE 1 ONCE "seed was 0, not 1" COMMAND ${universe} --output files/pm.h5 --restart --seed 1)
add_run(pm.not_restarted AFTER pm.other_seed CODE 1 ONCE "add --restart" COMMAND ${universe} --output files/pm.h5)
add_run(pm.no_snapshots AFTER pm.not_restarted CODE 1 ONCE "snapshots was .0.1, 0.5, 1., not unset"
        COMMAND ${pm} --config files/pm.cfg --steps 10 --output files/pm.h5 --restart)
set(elsewhere ${universe} --output files/elsewhere.h5 --checkpoints files/pm.h5.checkpoints --restart)
add_run(pm.output_gone AFTER pm.no_snapshots CODE 1 ONCE "elsewhere.h5 is gone.*--new-output" COMMAND ${elsewhere})
add_run(pm.new_output AFTER pm.output_gone CODE 0 ONCE "Wrote files/elsewhere.h5" COMMAND ${elsewhere} --new-output)
add_run(pm.restarted AFTER pm.new_output RANKS 2 CODE 0 ONCE "Going on from" COMMAND ${universe} --output files/pm.h5 --restart)
add_run(pm.complete AFTER pm.restarted CODE 0 ONCE "complete already" COMMAND ${universe} --output files/pm.h5 --restart)
set(from ${pm} --steps 10 --from files/pm_whole.h5)
add_run(pm.from AFTER pm.whole RANKS 2 CODE 0 ONCE "6x8x8 particles in 60x80x80 Mpc/h, f64" COMMAND ${from} --output files/from.h5)
add_run(pm.from_noise AFTER pm.whole CODE 0 ONCE "no effect: --seed" COMMAND ${from} --from-noise --from-dataset density --seed 3
        --force-mesh 2 --w0 -0.9 --wa 0.1 --output files/noise.h5)
add_run(pm.from_other_size AFTER pm.whole RANKS 2 CODE 1 ONCE "has 6x8x8 nodes" COMMAND ${from} --size 8)
add_run(pm.from_vectors AFTER pm.whole CODE 1 ONCE "needs three axes" COMMAND ${from} --from-dataset momentum)
add_run(pm.half CODE 0 ONCE "Wrote files/half.h5" COMMAND ${pm} --config files/pm.cfg --steps 5 --a-end 0.55 --output files/half.h5)
set(second_half ${pm} --continue-from files/half.h5 --steps 5 --output files/continued.h5)
add_run(pm.continued AFTER pm.half RANKS 3 CODE 0 ONCE "step 5 of 5, a = 1.0000" COMMAND ${second_half})
set(orphan ${pm} --continue-from files/lost.h5 --steps 5 --output files/orphan.h5)
add_run(pm.orphan_stopped AFTER pm.half CODE 0 ONCE "Stopped after step 2"
        COMMAND sh -c "cp files/half.h5 files/lost.h5 && \"$0\" \"$@\" && rm files/lost.h5" ${orphan} --stop-after 2)
add_run(pm.orphan_restarted AFTER pm.orphan_stopped RANKS 2 CODE 0 ONCE "Going on from" COMMAND ${orphan} --restart)
add_run(pm.other_universe AFTER pm.half CODE 1 ONCE "--omega-m is 0.3, but files/half.h5 has 0.2986" COMMAND ${second_half} --omega-m 0.3)
add_run(pm.not_further AFTER pm.half CODE 1 ONCE "must come after files/half.h5, which is at a = 0.55" COMMAND ${second_half} --a-end 0.5)
add_run(pm.restart_further AFTER pm.half CODE 1 ONCE "a_end was 0.55.*--continue-from"
        COMMAND ${pm} --config files/pm.cfg --steps 5 --output files/half.h5 --restart)
add_refusal(pm.unfinished "not the output of a finished run" ${pm} --continue-from "${PROJECT_SOURCE_DIR}/tests/data/h5py.h5")
add_refusal(pm.early_dark_energy "matter must have 99%" ${pm} --size 4 --wa 1)
set(again ${pm} --size 2 --steps 2 --checkpoint-every 1 --output files/again.h5)
add_run(pm.first CODE 0 ONCE "Wrote files/again.h5" COMMAND ${again})
add_run(pm.finished AFTER pm.first CODE 1 ONCE "again.h5 exists.*--overwrite" COMMAND ${again} --checkpoints files/none)
add_run(pm.overwritten AFTER pm.finished RANKS 2 CODE 0 ONCE "Wrote files/again.h5" COMMAND ${again} --seed 1 --overwrite)
add_refusal(pm.over_text "unsorted.txt exists" ${pm} --size 2 --output files/unsorted.txt)
add_refusal(pm.picture_over_text "unsorted.txt exists" ${pm} --size 2 --output files/none.h5 --png files/unsorted.txt)
add_run(pm.format1 CODE 0 ONCE "Going on from" COMMAND ${pm} --size 2 --box 20 --steps 2 --restart --checkpoints files/format1/pm
        --output files/format1/pm.h5)
add_run(pm.format1_stopped RANKS 2 CODE 0 ONCE "Going on from.*step 3 of 3" COMMAND ${pm} --size 2 --box 20 --steps 3 --w0 -0.9 --force-mesh 2
        --snapshots 0.3 --restart --output files/format1/stopped/pm.h5)
add_run(pm.format1_finished CODE 0 ONCE "step 2 of 2, a = 1.0000" COMMAND ${pm} --continue-from files/format1/finished/pm.h5 --steps 2
        --output files/format1/continued.h5)
add_run(pm.format1_field CODE 0 ONCE "2x2x2 particles in 20x20x20" COMMAND ${pm} --from files/format1/finished/pm.h5 --steps 1
        --output files/format1/again.h5)
add_run(pm.tiny RANKS 7 CODE 0 ONCE "Wrote files/tiny.h5.*Imbalance: the busiest rank has [2-7].[0-9]+ times" COMMAND ${pm} --size 1x2x3 --steps 2 --output files/tiny.h5)
add_refusal(pm.flat_cells "try --box 80x60x60" ${pm} --size 8x6x6 --box 80)
add_refusal(pm.bad_table "unsorted.txt, line 2: k must rise" ${pm} --power-spectrum files/unsorted.txt)
add_refusal(pm.bad_config "unsorted.txt, line 1: .* has no name" ${pm} --config files/unsorted.txt)
add_refusal(pm.bad_grid "needs 4 ranks" ${pm} --pdims 2x2)
add_refusal(pm.overwrite "would overwrite files/pm.cfg" ${pm} --config files/pm.cfg --output files/./pm.cfg)
add_refusal(pm.one_name "would overwrite files/new.h5" ${pm} --output files/new.h5 --png ./files/new.h5)
add_refusal(pm.no_folder "cannot keep checkpoints" ${pm} --size 4 --checkpoints no/such/)
add_refusal(pm.too_large "needs about|cannot allocate" ${pm} --size 16384)
add_refusal(pm.beyond_the_model "beyond perturbation theory" ${pm} --size 4 --sigma8 100 --output files/wild.h5)
add_refusal(pm.overflow "beyond perturbation theory" ${pm} --size 4 --power-spectrum files/vast.txt --output files/vast.h5)

set(ferro $<TARGET_FILE:kshard-ferro>)
set(crystal ${ferro} --size 4x4x6 --dtype f64 --temperatures 300:200:100 --steps 20 --sample-every 4 --snapshot-every 15)
add_run(ferro.whole CODE 0 ONCE "\n +200 +cubic" COMMAND ${crystal} --output files/ferro_whole.h5)
add_run(ferro.stopped RANKS 4 CODE 0 ONCE "Stopped after step 18" COMMAND ${crystal} --output files/ferro.h5 --stop-after 18)
add_run(ferro.other_start AFTER ferro.stopped CODE 1 ONCE "start_strain was unset"
        COMMAND ${crystal} --output files/ferro.h5 --restart --strain 0,0,0,0,0,0)
add_run(ferro.restarted AFTER ferro.other_start RANKS 3 CODE 0 ONCE "Going on from" COMMAND ${crystal} --output files/ferro.h5 --restart)
add_run(ferro.from AFTER ferro.whole RANKS 2 CODE 0 ONCE "4x4x6 sites, f64.*dipole_ewald"
        COMMAND ${ferro} --from files/ferro_whole.h5 --steps 0 --output files/forces.h5)
add_run(ferro.other_size AFTER ferro.from RANKS 2 CODE 1 ONCE "has 4x4x6 sites" COMMAND ${ferro} --from files/forces.h5 --size 4)
add_run(ferro.format1 CODE 0 ONCE "Going on from" COMMAND ${ferro} --size 2 --steps 2 --restart --checkpoints files/format1/ferro
        --output files/format1/ferro.h5)
add_run(ferro.format1_stopped CODE 0 ONCE "Going on from.*coercive field [1-9]" COMMAND ${ferro} --size 2 --dtype f64 --minimize
        --field-sweep 0,0,1500 --sweep-points 3 --restart --output files/format1/stopped/ferro.h5)
add_run(ferro.format1_finished CODE 0 ONCE "2x2x2 sites, f64" COMMAND ${ferro} --from files/format1/finished/ferro.h5 --steps 0
        --output files/format1/forces.h5)
add_run(ferro.minimized RANKS 2 CODE 0 ONCE "\n +0 +rhombohedral" COMMAND ${ferro} --size 4 --minimize --output files/minimum.h5)
set(sweep ${ferro} --size 2x2x3 --dtype f64 --minimize --force-tolerance 1e-6 --field-sweep 0,0,1500 --sweep-points 3)
add_run(ferro.swept CODE 0 ONCE "coercive field [1-9].*Wrote files/sweep_whole.png" COMMAND ${sweep} --output files/sweep_whole.h5)
add_run(ferro.sweep_stopped CODE 0 ONCE "Stopped after step 8" COMMAND ${sweep} --output files/sweep.h5 --stop-after 8)
add_run(ferro.sweep_restarted AFTER ferro.sweep_stopped RANKS 2 CODE 0 ONCE "Going on from" COMMAND ${sweep} --output files/sweep.h5 --restart)
add_run(ferro.weak_sweep RANKS 2 CODE 0 ONCE "has not switched" COMMAND ${ferro} --from files/minimum.h5 --temperatures 10 --steps 10
        --field-sweep 1,0,0 --sweep-points 1 --output files/weak.h5 AFTER ferro.minimized)
set(early ${ferro} --size 2 --minimize --output files/early.h5)
add_run(ferro.not_relaxed CODE 1 ONCE "after 2 iterations.*--max-iterations" COMMAND ${early} --max-iterations 2)
add_run(ferro.relaxed_later AFTER ferro.not_relaxed RANKS 2 CODE 0 ONCE "no effect: --steps.*Going on from.*rhombohedral"
        COMMAND ${early} --restart --steps 5 --checkpoint-minutes 0)
add_refusal(ferro.sweep_cooling "at one temperature" ${ferro} --field-sweep 0,0,1 --temperatures 300,200)
add_refusal(ferro.no_field "no dataset 'u'" ${ferro} --from "${PROJECT_SOURCE_DIR}/tests/data/h5py.h5")
add_refusal(ferro.blows_up "blew up at step [0-9]+. try a smaller --dt" ${ferro} --size 4 --dt 0.1 --output files/blown.h5)
add_refusal(ferro.torn_apart "left the range of the model at step [0-9]+: the strain .. is 0.2" ${ferro} --size 2 --pressure -1300
            --output files/torn.h5)
add_refusal(ferro.melted "left the range of the model at step [0-9]+: w strains a cell" ${ferro} --size 4 --ensemble strain
            --temperatures 100000 --dt 0.0005 --strain-limit 0.05 --output files/melted.h5)
add_refusal(ferro.strained_start "start is beyond the model: the strain 2 xy is 0.3" ${ferro} --size 2 --steps 0 --strain 0,0,0,0,0,0.3)
add_run(ferro.wider_range CODE 0 ONCE "Wrote" COMMAND ${ferro} --size 2 --steps 0 --strain 0,0,0,0,0,0.3 --strain-limit 0.4
        --output files/wider.h5)

# A GPU's driver and AddressSanitizer take far more address space than this.
if(NOT KSHARD_GPU AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
  foreach(limit v d)
    set(capped sh -c "ulimit -${limit} 4000000 && exec \"$0\" \"$@\"")
    kshard_add_test(pm.ulimit_${limit} CODE 1 ONCE "needs about" NEVER "particles in" COMMAND ${capped} ${pm} --size 400)
    kshard_add_test(ferro.ulimit_${limit} CODE 1 ONCE "needs about" NEVER "sites," COMMAND ${capped} ${ferro} --size 300)
  endforeach()
endif()

# It needs strace.
kshard_add_test(ferro.kills LABELS slow COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/kill-at-each-write" ${ferro})
set_tests_properties(ferro.kills PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)

include(inputs_refused.cmake)
