// From GCC 13 on, libstdc++ is written with built-in traits that an older libclang lacks.
#pragma clang system_header

namespace __freia {
template <class T> struct remove_cv { typedef T type; };
template <class T> struct remove_cv<const T> { typedef T type; };
template <class T> struct remove_cv<volatile T> { typedef T type; };
template <class T> struct remove_cv<const volatile T> { typedef T type; };
template <class T> struct remove_reference { typedef T type; };
template <class T> struct remove_reference<T &> { typedef T type; };
template <class T> struct remove_reference<T &&> { typedef T type; };
}

#define __remove_cv(...) typename ::__freia::remove_cv<__VA_ARGS__>::type
#define __remove_reference(...) typename ::__freia::remove_reference<__VA_ARGS__>::type
#define __remove_cvref(...) __remove_cv(__remove_reference(__VA_ARGS__))
