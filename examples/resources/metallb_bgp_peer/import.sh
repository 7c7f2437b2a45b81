terraform import metallb_bgp_peer.router metallb-system/router
