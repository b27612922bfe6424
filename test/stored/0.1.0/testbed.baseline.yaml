server:
  # owner: @orders  reason: no Origin check yet  review-by: 2999-01-01
  - probe/origin:foreign-origin-delete
  - probe/origin:foreign-origin-get
  - probe/origin:foreign-origin-post
  - probe/origin:foreign-origin-session
