//! A pointer that cannot exist without the `enabled` feature, so that an `Option` of it has no
//! size and the code behind it is never built in.

#[cfg(feature = "enabled")]
type Inner<T> = core::ptr::NonNull<T>;
#[cfg(not(feature = "enabled"))]
type Inner<T> = (core::convert::Infallible, core::marker::PhantomData<*mut T>);

/// Not `Send`: what it points to belongs to one core.
pub(crate) struct Handle<T>(Inner<T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

#[cfg(feature = "enabled")]
impl<T> Handle<T> {
    #[inline(always)]
    pub(crate) fn new(pointer: *mut T) -> Option<Self> {
        Inner::new(pointer).map(Self)
    }

    #[inline(always)]
    pub(crate) fn get(self) -> *mut T {
        self.0.as_ptr()
    }
}

#[cfg(not(feature = "enabled"))]
impl<T> Handle<T> {
    #[inline(always)]
    pub(crate) fn new(_: *mut T) -> Option<Self> {
        None
    }

    pub(crate) fn get(self) -> *mut T {
        match self.0.0 {}
    }
}
