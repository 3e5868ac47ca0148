/* C23's new keywords, for a libclang that lacks them. The user's compiler checks each use. */
#if __STDC_VERSION__ > 201710L && __is_identifier(true)
typedef _Bool bool;
enum { false, true };
#define static_assert _Static_assert
#define alignas _Alignas
#define alignof _Alignof
#define thread_local _Thread_local
#endif
#if __STDC_VERSION__ > 201710L && __is_identifier(nullptr)
static void *const nullptr;
#endif
