! The exchange of ghosts.
module kshard_halos
  use kshard_arguments
  use kshard_boundaries
  implicit none
  private
  public :: kshard_fill_halo, kshard_accumulate_halo, kshard_halo_plan_create, kshard_halo_start, kshard_halo_finish
  public :: kshard_halo_run

  !> Its options point into itself.
  type :: exchange
    type(c_halo_options) :: options
    integer(int64) :: widths(max_rank)
    type(c_boundary) :: low(max_rank), high(max_rank)
  end type

contains

  subroutine kshard_fill_halo(array, widths, low, high, corners, stat)
    type(kshard_array), intent(in) :: array
    integer, intent(in), optional, contiguous :: widths(..)
    type(kshard_boundary), intent(in), optional :: low(:), high(:)
    logical, intent(in), optional :: corners
    integer, intent(out), optional :: stat
    type(exchange), target :: made
    integer :: status

    status = kshard_success
    call set(made, array, widths, low, high, corners, status)
    if (status == kshard_success) status = c_fill_halo(array%handle, made%options)
    call finish('kshard_fill_halo', status, stat)
  end subroutine

  subroutine kshard_accumulate_halo(array, widths, low, high, corners, stat)
    type(kshard_array), intent(in) :: array
    integer, intent(in), optional, contiguous :: widths(..)
    type(kshard_boundary), intent(in), optional :: low(:), high(:)
    logical, intent(in), optional :: corners
    integer, intent(out), optional :: stat
    type(exchange), target :: made
    integer :: status

    status = kshard_success
    call set(made, array, widths, low, high, corners, status)
    if (status == kshard_success) status = c_accumulate_halo(array%handle, made%options)
    call finish('kshard_accumulate_halo', status, stat)
  end subroutine

  subroutine kshard_halo_plan_create(plan, arrays, widths, low, high, corners, stat)
    type(kshard_halo_plan), intent(out) :: plan
    type(kshard_array), intent(in) :: arrays(:)
    integer, intent(in), optional, contiguous :: widths(..)
    type(kshard_boundary), intent(in), optional :: low(:), high(:)
    logical, intent(in), optional :: corners
    integer, intent(out), optional :: stat
    type(exchange), target :: made
    integer :: status

    status = kshard_success
    call require(size(arrays) > 0, 'there must be an array', status)
    if (status == kshard_success) call set(made, arrays(1), widths, low, high, corners, status)
    if (status == kshard_success) status = c_halo_plan_create(plan%handle, size(arrays), [arrays%handle], made%options)
    call finish('kshard_halo_plan_create', status, stat)
  end subroutine

  subroutine kshard_halo_start(plan, arrays, stat)
    type(kshard_halo_plan), intent(in) :: plan
    type(kshard_array), intent(in) :: arrays(:)
    integer, intent(out), optional :: stat

    call finish('kshard_halo_start', c_halo_start(plan%handle, size(arrays), [arrays%handle]), stat)
  end subroutine

  subroutine kshard_halo_finish(plan, stat)
    type(kshard_halo_plan), intent(in) :: plan
    integer, intent(out), optional :: stat

    call finish('kshard_halo_finish', c_halo_finish(plan%handle), stat)
  end subroutine

  subroutine kshard_halo_run(plan, arrays, stat)
    type(kshard_halo_plan), intent(in) :: plan
    type(kshard_array), intent(in) :: arrays(:)
    integer, intent(out), optional :: stat

    call finish('kshard_halo_run', c_halo_run(plan%handle, size(arrays), [arrays%handle]), stat)
  end subroutine

  subroutine set(made, array, widths, low, high, corners, status)
    type(exchange), intent(out), target :: made
    type(kshard_array), intent(in) :: array
    integer, intent(in), optional, contiguous :: widths(..)
    type(kshard_boundary), intent(in), optional :: low(:), high(:)
    logical, intent(in), optional :: corners
    integer, intent(inout) :: status
    type(c_array_info) :: info

    made%options%size = c_sizeof(made%options)
    if (present(corners)) made%options%skips_corners = flag(.not. corners)
    if (.not. (present(widths) .or. present(low) .or. present(high))) return
    call describe(info, array, status)
    call get_widths(made%options%widths, made%widths, widths, info%rank, 'widths', status)
    call get_boundaries(made%options%low, made%low, low, info%rank, 'low', status)
    call get_boundaries(made%options%high, made%high, high, info%rank, 'high', status)
  end subroutine
end module
