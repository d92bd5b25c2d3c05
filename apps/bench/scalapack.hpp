#pragma once

#include <array>

// ScaLAPACK has no header.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void psgemv_(const char* trans, const int* m, const int* n, const float* alpha, const float* a, const int* ia,
             const int* ja, const int* desca, const float* x, const int* ix, const int* jx, const int* descx,
             const int* incx, const float* beta, float* y, const int* iy, const int* jy, const int* descy,
             const int* incy);
void Cpdgemr2d(int m, int n, const double* a, int ia, int ja, const int* desca, double* b, int ib, int jb,
               const int* descb, int context);
using Pgemm = void(const char* transa, const char* transb, const int* m, const int* n, const int* k, const void* alpha,
                   const void* a, const int* ia, const int* ja, const int* desca, const void* b, const int* ib,
                   const int* jb, const int* descb, const void* beta, void* c, const int* ic, const int* jc,
                   const int* descc);
Pgemm psgemm_, pdgemm_;
void dgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta, double* c,
            const int* ldc, std::size_t transa_length, std::size_t transb_length);
void pdpotrf_(const char* uplo, const int* n, double* a, const int* ia, const int* ja, const int* desca, int* info,
              std::size_t uplo_length);
void pdgetrf_(const int* m, const int* n, double* a, const int* ia, const int* ja, const int* desca, int* pivots,
              int* info);
void pdgeqrf_(const int* m, const int* n, double* a, const int* ia, const int* ja, const int* desca, double* tau,
              double* work, const int* lwork, int* info);
void pdorgqr_(const int* m, const int* n, const int* k, double* a, const int* ia, const int* ja, const int* desca,
              const double* tau, double* work, const int* lwork, int* info);
void pdsyevd_(const char* job, const char* uplo, const int* n, double* a, const int* ia, const int* ja,
              const int* desca, double* w, double* z, const int* iz, const int* jz, const int* descz, double* work,
              const int* lwork, int* iwork, const int* liwork, int* info, std::size_t job_length,
              std::size_t uplo_length);
void pdgesvd_(const char* job_u, const char* job_vt, const int* m, const int* n, double* a, const int* ia,
              const int* ja, const int* desca, double* s, double* u, const int* iu, const int* ju, const int* descu,
              double* vt, const int* ivt, const int* jvt, const int* descvt, double* work, const int* lwork, int* info,
              std::size_t job_u_length, std::size_t job_vt_length);
}
// NOLINTEND(readability-identifier-naming)

namespace kshard::bench {

using Descriptor = std::array<int, 9>;

}  // namespace kshard::bench
