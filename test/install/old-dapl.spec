# Stands in for the package that ours replaces, where only its name, version and paths matter.
Name: dapl
Version: 2.1.10
Release: 1
Summary: Stand-in
License: BSD-2-Clause

%description
Stand-in.

%package -n compat-dapl
Epoch: 1
Version: 1.2.19
Summary: Stand-in

%description -n compat-dapl
Stand-in.

%install
mkdir -p %{buildroot}/etc/rdma/compat-dapl %{buildroot}%{_libdir}
echo '# stock' >%{buildroot}/etc/rdma/dat.conf
echo old >%{buildroot}%{_libdir}/libdat2.so.2.0.0
echo '# stock' >%{buildroot}/etc/rdma/compat-dapl/dat.conf
echo old >%{buildroot}%{_libdir}/libdat.so.1.0.2

%files
%config(noreplace) /etc/rdma/dat.conf
%{_libdir}/libdat2.so.2.0.0

%files -n compat-dapl
%config(noreplace) /etc/rdma/compat-dapl/dat.conf
%{_libdir}/libdat.so.1.0.2
