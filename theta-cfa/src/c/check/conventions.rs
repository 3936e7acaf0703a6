//! What ISO C and POSIX say of the library's functions beyond their prototypes.

use super::results::LAST_SECOND;
use crate::c::tree::Function;
use crate::words::is_listed;

/// How much a function uses behind a pointer.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    Elements(i128),
    /// As many elements as the argument at this position says.
    Counted(usize),
    /// As many bytes.
    Bytes(usize),
    /// As many bytes as the number says to which the argument at this position points.
    BytesAt(usize),
    /// An address of the family that the first argument names.
    NetworkAddress,
    /// A string, or at most as much of it as the argument at this position says.
    Text(Option<usize>),
    /// Nothing tells how much.
    Unknown,
}

/// The extents that the prototype does not show, each by its function and position.
pub(super) const EXTENTS: &[(&str, usize, Extent)] = &[
    ("pipe", 0, Extent::Elements(2)),
    ("pipe2", 0, Extent::Elements(2)),
    ("socketpair", 3, Extent::Elements(2)),
    ("utimes", 1, Extent::Elements(2)),
    ("futimens", 1, Extent::Elements(2)),
    ("erand48", 0, Extent::Elements(3)),
    ("nrand48", 0, Extent::Elements(3)),
    ("jrand48", 0, Extent::Elements(3)),
    ("ctime_r", 1, Extent::Elements(26)),
    ("asctime_r", 1, Extent::Elements(26)),
    ("realpath", 1, Extent::Elements(4096)),
    ("mmap", 0, Extent::Elements(0)),
    ("mmap64", 0, Extent::Elements(0)),
    ("poll", 0, Extent::Counted(1)),
    ("ppoll", 0, Extent::Counted(1)),
    ("getgroups", 1, Extent::Counted(0)),
    ("swab", 0, Extent::Bytes(2)),
    ("memccpy", 1, Extent::Unknown),
    ("bcopy", 0, Extent::Bytes(2)),
    ("bcmp", 0, Extent::Bytes(2)),
    ("bind", 1, Extent::Bytes(2)),
    ("connect", 1, Extent::Bytes(2)),
    ("sendto", 4, Extent::Bytes(5)),
    ("setsockopt", 3, Extent::Bytes(4)),
    ("getnameinfo", 0, Extent::Bytes(1)),
    ("accept", 1, Extent::BytesAt(2)),
    ("accept4", 1, Extent::BytesAt(2)),
    ("getsockname", 1, Extent::BytesAt(2)),
    ("getpeername", 1, Extent::BytesAt(2)),
    ("recvfrom", 4, Extent::BytesAt(5)),
    ("getsockopt", 3, Extent::BytesAt(4)),
    ("inet_pton", 2, Extent::NetworkAddress),
    ("inet_ntop", 1, Extent::NetworkAddress),
    ("getgrouplist", 2, Extent::Unknown),
    ("mincore", 2, Extent::Unknown),
    ("msgrcv", 1, Extent::Unknown),
    // The library keeps these buffers, and writes them in later calls.
    ("fmemopen", 0, Extent::Unknown),
    ("setvbuf", 1, Extent::Unknown),
    ("setbuffer", 1, Extent::Unknown),
];

/// These follow none of the pointers in the objects that they are given.
pub(super) const SHALLOW: &str = "localtime_r gmtime_r mktime timegm strftime strptime asctime asctime_r \
    getifaddrs freeifaddrs epoll_ctl";

/// These use a static object of the library, which a later call may change. POSIX lets them race.
pub(super) const STATEFUL: &str = "asctime ctime gmtime localtime tzset strerror strsignal inet_ntoa ttyname ptsname \
    getlogin getpwnam getpwuid getpwent getgrnam getgrgid getgrent gethostbyname gethostbyaddr getservbyname \
    getservbyport getprotobyname readdir setlocale localeconv nl_langinfo dlerror setenv unsetenv clearenv";

/// A call of one of these can really leave the others' objects alone, and what it gives comes from the world.
pub(super) const UNOBTRUSIVE: &str = "readdir setenv unsetenv clearenv tzset setlocale getlogin getpwnam getpwuid \
    getpwent getgrnam getgrgid getgrent gethostbyname gethostbyaddr";

/// The library's variables, which those may set.
pub(super) const VARIABLES: &str = "environ __environ timezone daylight";

pub(super) const NEVER_NULL: &str =
    "strerror gai_strerror strsignal inet_ntoa localeconv nl_langinfo basename mmap mmap64";

/// The texts that these return, or to which the members of their result lead, may be in read-only memory.
const CONSTANT_TEXTS: &str = "strerror gai_strerror hstrerror strsignal nl_langinfo setlocale localeconv";

/// These never return their argument, though it has the type of their result. Any other function may.
pub(super) const RETURNS_NO_ARGUMENT: &str = "getenv secure_getenv setlocale tempnam canonicalize_file_name dlsym mmap \
    mmap64 mremap duplocale";

/// These leave a string in their buffer unless they fail.
pub(super) const TEXT_WRITERS: &str =
    "getcwd strftime inet_ntop ctime_r asctime_r realpath gethostname getlogin_r ttyname_r getnameinfo if_indextoname";

/// A function fails with -1 or a null pointer. These also fail with 0.
pub(super) const FAIL_WITH_ZERO: &str = "strftime timespec_get inet_pton inet_aton confstr";

/// These give 0 when no child has ended, unless their options, at this position, are 0.
pub(super) const WAITERS: &[(&str, usize)] = &[("waitpid", 2), ("wait3", 1), ("wait4", 2)];

/// These fail with any number but 0.
pub(super) const ERROR_NUMBERS: &str = "getnameinfo getlogin_r ttyname_r ptsname_r clock_getcpuclockid sigwait";

/// These store their outputs if their pointers are good and their other arguments are constants.
pub(super) const INFALLIBLE: &str = "time gettimeofday clock_gettime clock_getres times getrusage getrlimit uname \
    sigemptyset sigfillset sigprocmask";

/// These store their output only if they give -1.
pub(super) const INTERRUPTED: &str = "nanosleep";

/// These change only parts of their output, so none of it counts as set.
pub(super) const PARTIAL_WRITERS: &str = "strptime sigaddset sigdelset";

/// The members that a function reads of a struct that it may also write or that is not all of its argument.
pub(super) const INPUTS: &[(&str, usize, &str)] = &[
    ("mktime", 0, "tm_sec tm_min tm_hour tm_mday tm_mon tm_year tm_isdst"),
    ("timegm", 0, "tm_sec tm_min tm_hour tm_mday tm_mon tm_year"),
    ("asctime", 0, "tm_sec tm_min tm_hour tm_mday tm_mon tm_year tm_wday"),
    ("select", 4, "tv_sec tv_usec"),
    ("poll", 0, "fd events"),
    ("ppoll", 0, "fd events"),
    ("bind", 1, "sa_family"),
    ("connect", 1, "sa_family"),
    ("sendto", 4, "sa_family"),
    ("epoll_ctl", 3, "events"),
];

/// The members of a date, each with the conversions of `strftime` that read it.
pub(super) const DATE_MEMBERS: &[(&str, &str)] = &[
    ("tm_sec", "STXcrs"),
    ("tm_min", "MRTXcrs"),
    ("tm_hour", "HIklpPRTXcrs"),
    ("tm_mday", "deDFcxs"),
    ("tm_mon", "bBhmDFcxs"),
    ("tm_year", "CyYgGVDFcxs"),
    ("tm_wday", "aAuwUWgGVc"),
    ("tm_yday", "jUWgGV"),
];

/// The greatest values of members in the library's outputs. None of them is negative.
pub(super) const OUTPUT_LIMITS: &[(&str, &str, i128)] = &[
    ("clock_gettime", "tv_nsec", 999_999_999),
    ("clock_gettime", "tv_sec", LAST_SECOND),
    ("gettimeofday", "tv_usec", 999_999),
    ("gettimeofday", "tv_sec", LAST_SECOND),
    ("timespec_get", "tv_nsec", 999_999_999),
    ("timespec_get", "tv_sec", LAST_SECOND),
    ("stat lstat fstat fstatat", "st_size", i64::MAX as i128),
];

/// These give 0, or give -1 and write nothing.
pub(super) const ALL_OR_NOTHING: &str = "stat lstat fstat fstatat statvfs pipe pipe2 socketpair tcgetattr";

/// These end the life of the block at their first argument.
pub(super) const RELEASERS: &str = "fclose pclose munmap freeifaddrs freelocale iconv_close \
    catclose if_freenameindex";

/// These allocate a block that the program must give to one of those.
pub(super) const OPENERS: &str = "getifaddrs newlocale duplocale iconv_open catopen if_nameindex";

/// These allocate a block that the program must free.
pub(super) const ALLOCATORS: &str =
    "aligned_alloc memalign valloc pvalloc tempnam canonicalize_file_name get_current_dir_name backtrace_symbols";

/// These do so if their buffer, at this position, is null.
pub(super) const ALLOCATORS_FOR_NULL: &[(&str, usize)] = &[("getcwd", 0), ("realpath", 1)];

/// How the names of the functions on wide strings start.
pub(super) const WIDE: &str = "wcs wcp wmem wprintf swprintf fwprintf fgetws fputws mbstowcs mbsrtowcs";

/// Whether a function returns a block of the library's own, which must not be given to `free`.
pub(crate) fn keeps_its_result(function: &Function) -> bool {
    let name = function.name.as_str();
    let allocates = is_listed(ALLOCATORS, name) || ALLOCATORS_FOR_NULL.iter().any(|entry| entry.0 == name);
    function.is_from_c_library && !allocates && !is_listed("pthread_getspecific tss_get", name)
}

pub(crate) fn returns_constant_text(function: &Function) -> bool {
    function.is_from_c_library && is_listed(CONSTANT_TEXTS, &function.name)
}
