terraform import metallb_pool.api metallb-system/api
