"""Hand-written packaging, evaluated by the distro's own tools in each scenario that it knows."""
