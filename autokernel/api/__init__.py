"""What users call and hold. It joins the layers below, and does no arithmetic of its own."""
