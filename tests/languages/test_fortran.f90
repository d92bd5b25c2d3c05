! The argument is the start of the names of its files.
program test_fortran
  use mpi  ! MPICH's does not declare every procedure, so they cannot be listed
  use checks
  use test_algebra
  use test_arrays
  use test_fields
  use test_files
  implicit none

  character(64) :: name
  type(kshard_mesh) :: line
  integer :: cart, place, count

  call get_command_argument(1, name)
  call MPI_Init(stat)
  call kshard_init()
  call kshard_mesh_create(plane, MPI_COMM_WORLD, 'x,y')
  call kshard_mesh_place(me, ranks, plane)
  if (name == 'without_stat') then
    if (me == 0) call kshard_fill_halo(kshard_array())
    call kshard_mesh_create(line, MPI_COMM_WORLD, 'x')
    print *, 'went on'
  end if
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.true.], .false., cart, stat)
  call kshard_mesh_from_cart(line, cart, 'r')
  call kshard_mesh_place(place, count, line, 'r')
  call expect(place == me .and. count == ranks, 'the place in a Cartesian communicator')
  call expect(index(kshard_version(), '.') == 2, 'the version')
  call kshard_sharding_create(blocks, plane, 'x,y')
  call kshard_sharding_create(rows, line, 'r')
  call kshard_sharding_create(pencils, plane, 'None,x,y')

  call check_arrays()
  call check_fields()
  call check_algebra()
  call check_files(trim(name))
  call kshard_finalize()
  call MPI_Finalize(stat)
  if (failures > 0) error stop 1
end program
