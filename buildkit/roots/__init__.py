"""Where a build runs: the host, a bootstrapped root or gbs."""
