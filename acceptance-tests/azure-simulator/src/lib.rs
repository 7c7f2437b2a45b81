//! Azure's login, Resource Manager, blob and Graph APIs, simulated on loopback.
